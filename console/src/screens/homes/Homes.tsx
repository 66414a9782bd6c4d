import { useInfiniteQuery } from "@tanstack/preact-query";
import { House, Search } from "lucide-preact";
import { data } from "../../api/client";
import { api, BY_CURSOR } from "../../api/queries";
import { useMarket, useSession } from "../../app/context";
import { go, here, link, parameter } from "../../app/route";
import { count } from "../../app/wording";
import { Form } from "../../parts/Form";
import { Heading, Section } from "../../parts/Layout";
import { SearchField } from "../../parts/SearchField";
import { Empty, Loaded, ShowMore } from "../../parts/States";
import { Limits } from "../search/Limits";
import { anySet, readListFilters } from "../search/wish";
import { HomeCards } from "./HomeCards";

const PAGE = 24;

export function Homes() {
  const { path } = useMarket();
  const { mayWrite } = useSession();

  const filters = { text: parameter("text"), ...readListFilters() };
  const homes = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["homes", path, filters],
    queryFn: ({ pageParam: cursor, signal }) =>
      data(
        api.GET("/v1/markets/{market}/listings", {
          params: { path, query: { ...filters, cursor, limit: PAGE } },
          signal,
        }),
      ),
  });
  const none = anySet(filters) ? (
    <Empty icon={House} title="No home matches">
      Check the spelling, or widen the budget.
    </Empty>
  ) : (
    <Empty
      icon={House}
      title="This market has no homes yet"
      action={mayWrite && { href: link("import"), text: "Import homes" }}
    >
      A table of listings or sales is enough to start.
    </Empty>
  );

  return (
    <>
      <Heading title="Homes" />
      <Form class="panel stack" role="search" onSend={(values) => go(here(values))}>
        <div class="row ask">
          <SearchField label="Address or id" placeholder="Part of an address or an id" />
          <button type="submit" class="button primary">
            <Search /> Find
          </button>
        </div>
        <Limits />
      </Form>
      <Loaded query={homes} cards={12}>
        {({ pages }) =>
          pages[0]?.total ? (
            <Section title={count(pages[0].total, "home")}>
              <HomeCards homes={pages.flatMap(({ items }) => items)} />
              <ShowMore query={homes} />
            </Section>
          ) : (
            none
          )
        }
      </Loaded>
    </>
  );
}
