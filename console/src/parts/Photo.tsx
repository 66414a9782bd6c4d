// Photos need the key, which an <img> cannot send. So they are fetched, and shown from memory.
import { queryOptions, useQuery } from "@tanstack/preact-query";
import { data } from "../api/client";
import { api } from "../api/queries";
import { useOptionalMarket } from "../app/context";
import { useNear } from "./near";
import { Picture } from "./Picture";

type Size = "thumbnail" | "image";
type Owner = { market: string } | { study_id: string };

export const photoQuery = (owner: Owner, photo_id: string, size: Size = "thumbnail") =>
  queryOptions({
    queryKey: ["photo", owner, photo_id, size],
    staleTime: "static",
    queryFn(): Promise<Blob> {
      const parseAs = "blob";
      if ("market" in owner) {
        const params = { path: { ...owner, photo_id, size } };
        return data(api.GET("/v1/markets/{market}/photos/{photo_id}/{size}", { params, parseAs }));
      }
      const params = { path: { ...owner, photo_id, size } };
      return data(api.GET("/v1/studies/{study_id}/photos/{photo_id}/{size}", { params, parseAs }));
    },
  });

/** A stored photo of the open market, or of a study. It loads when it comes near the view. */
export function Photo({ id, alt, size, study }: { id: string; alt: string; size?: Size; study?: string }) {
  const market = useOptionalMarket();
  const [frame, near] = useNear<HTMLSpanElement>(600);
  const owner = study ? { study_id: study } : { market: market?.id ?? "" };
  const photo = useQuery({ ...photoQuery(owner, id, size), enabled: near });
  return <Picture ref={frame} blob={photo.isError ? null : photo.data} alt={alt} />;
}
