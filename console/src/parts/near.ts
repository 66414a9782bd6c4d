import { useEffect, useRef, useState } from "preact/hooks";

/** Gives a `ref` for an element, and whether that has yet come within `pixels` of the view. */
export function useNear<Target extends Element>(pixels: number) {
  const ref = useRef<Target>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const watcher = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && setNear(true), {
      rootMargin: `${pixels}px`,
    });
    if (ref.current) watcher.observe(ref.current);
    return () => watcher.disconnect();
  }, [pixels]);
  return [ref, near] as const;
}
