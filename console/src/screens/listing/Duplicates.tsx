import { useInfiniteQuery } from "@tanstack/preact-query";
import { data, type Schemas } from "../../api/client";
import { api, BY_CURSOR } from "../../api/queries";
import { useMarket } from "../../app/context";
import { link } from "../../app/route";
import { homeName, label, number } from "../../app/wording";
import { Section } from "../../parts/Layout";
import { useNear } from "../../parts/near";
import { Photo } from "../../parts/Photo";
import { Loaded, ShowMore } from "../../parts/States";

const COPIES_SHOWN = 7;

/** The check takes the server seconds, so it waits until the user scrolls towards it. */
export function Duplicates({ home }: { home: Schemas["Listing"] }) {
  const [place, near] = useNear<HTMLDivElement>(200);
  return (
    <Section title="Duplicate photos">
      <div ref={place} class="stack duplicates">
        {near && <Checked home={home} />}
      </div>
    </Section>
  );
}

function Checked({ home }: { home: Schemas["Listing"] }) {
  const path = { ...useMarket().path, listing_id: home.id };
  const duplicates = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["duplicates", path],
    staleTime: 60_000,
    queryFn({ pageParam: cursor, signal }) {
      const params = { path, query: { cursor, limit: COPIES_SHOWN } };
      return data(api.GET("/v1/markets/{market}/duplicates/listings/{listing_id}", { params, signal }));
    },
  });
  return (
    <Loaded query={duplicates}>
      {({ pages }) => {
        const checked = pages.flatMap(({ items }) => items);
        const copied = checked.filter(({ total }) => total);
        const which = duplicates.hasNextPage ? `the first ${checked.length}` : "these";
        return (
          <>
            {!copied.length && <p class="muted">None of {which} photos has a copy in this market.</p>}
            {copied.length > 0 && (
              <div class="columns even">
                {copied.map((photo) => (
                  <Copies key={photo.photo_id} photo={photo} own={home.id} />
                ))}
              </div>
            )}
            <ShowMore query={duplicates} />
          </>
        );
      }}
    </Loaded>
  );
}

function Copies({ photo: { photo_id, items, total }, own }: { photo: Schemas["DuplicatesOfPhoto"]; own: string }) {
  return (
    <ul class="panel examples">
      <li>
        <Photo id={photo_id} alt="This home’s photo" />
        <b>This home</b>
      </li>
      {items.map((copy) => (
        <li key={copy.photo_id}>
          <Photo id={copy.photo_id} alt="A copy of it" />
          {copy.listing_id === own ? (
            <span>This home again</span>
          ) : (
            <a href={link("listing", { id: copy.listing_id })}>{homeName(copy.listing_id)}</a>
          )}
          <small>{copy.kind === "exact" ? "The same file" : label(copy.changes.join(", "))}</small>
        </li>
      ))}
      {total > items.length && <li class="muted">and {number(total - items.length)} more</li>}
    </ul>
  );
}
