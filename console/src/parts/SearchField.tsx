import { parameter } from "../app/route";
import { showing } from "./Form";

/** The field for the address's `text`, which searching and browsing share. */
export function SearchField({ label, placeholder }: { label: string; placeholder: string }) {
  return (
    <input
      type="search"
      name="text"
      aria-label={label}
      placeholder={placeholder}
      maxLength={1000}
      ref={showing(parameter("text"))}
    />
  );
}
