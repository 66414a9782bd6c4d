import { useMutation } from "@tanstack/preact-query";
import { useMarket } from "../app/context";
import { openLightbox, type Slide } from "./lightbox";
import { Photo } from "./Photo";
import { Fault } from "./States";

/** A photo that opens the lightbox on `slides`, at its own place. */
export function Thumbnail({ id, slides, large }: { id: string; slides: Slide[]; large?: boolean }) {
  const { market } = useMarket();
  const place = slides.findIndex((slide) => slide.id === id);
  const open = useMutation({ mutationFn: () => openLightbox(market.id, slides, place) });
  return (
    <>
      <button type="button" class="thumbnail" aria-haspopup="dialog" onClick={() => open.mutate()}>
        <Photo id={id} alt={slides[place]?.caption ?? "Photo"} size={large ? "image" : "thumbnail"} />
      </button>
      <Fault error={open.error} />
    </>
  );
}
