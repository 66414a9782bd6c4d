import { queries } from "../api/queries";
import { photoQuery } from "./Photo";

const LONGEST_SIDE = 2048;
const OPEN = "lightbox";

export interface Slide {
  id: string;
  caption: string;
}

/** Shows a market's photos over the whole screen, to swipe, zoom and step through by key. */
export async function openLightbox(market: string, slides: Slide[], index: number): Promise<void> {
  const { default: PhotoSwipe } = await import("photoswipe");
  const dataSource = slides.map(() => ({}));
  const box = new PhotoSwipe({
    dataSource,
    index,
    bgOpacity: 1,
    padding: { top: 60, bottom: 64, left: 0, right: 0 },
    showHideAnimationType: "none",
  });
  const asked = new Set<number>();
  const urls: string[] = [];
  let open = true;

  async function load(place: number): Promise<void> {
    const slide = slides[place];
    if (!slide || asked.has(place)) return;
    asked.add(place);
    try {
      const blob = await queries.fetchQuery(photoQuery({ market }, slide.id, "image"));
      const { width, height } = await createImageBitmap(blob);
      if (!open) return;
      const [src, scale] = [URL.createObjectURL(blob), LONGEST_SIDE / Math.max(width, height)];
      urls.push(src);
      dataSource[place] = { src, alt: slide.caption, width: scale * width, height: scale * height };
    } catch {
      dataSource[place] = { html: '<p class="pswp__error-msg">This photo cannot be loaded.</p>' };
    }
    if (open) box.refreshSlideContent(place);
  }

  box.on("uiRegister", () =>
    box.ui?.registerElement({
      name: "caption",
      appendTo: "root",
      onInit: (element) =>
        box.on("change", () => {
          element.textContent = slides[box.currIndex]?.caption ?? "";
        }),
    }),
  );
  box.on("change", () => {
    for (const step of [0, 1, -1]) load((box.currIndex + step + slides.length) % slides.length);
  });
  const close = () => box.close();
  // Back is how a phone closes things, so the lightbox has an entry in the history.
  history.pushState(OPEN, "");
  addEventListener("popstate", close);
  box.on("destroy", () => {
    open = false;
    removeEventListener("popstate", close);
    if (history.state === OPEN) history.back();
    for (const url of urls) URL.revokeObjectURL(url);
  });
  box.init();
  box.element?.setAttribute("aria-label", "Photos");
}
