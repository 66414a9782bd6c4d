import { useInfiniteQuery } from "@tanstack/preact-query";
import { Plus, Vote } from "lucide-preact";
import { useState } from "preact/hooks";
import { data } from "../../api/client";
import { api, BY_CURSOR, useChange } from "../../api/queries";
import { useMarket, useOptionalMarket, useSession } from "../../app/context";
import { ROOM_KEYS } from "../../app/rooms";
import { go, link } from "../../app/route";
import { count, label } from "../../app/wording";
import { Dialog } from "../../parts/Dialog";
import { Choice, Field, Form, type Values } from "../../parts/Form";
import { Heading } from "../../parts/Layout";
import { optionalNumber } from "../../parts/numbers";
import { Empty, Fault, Loaded, ShowMore } from "../../parts/States";

export function Studies() {
  const market = useOptionalMarket()?.id;
  const { mayWrite } = useSession();
  const [creating, setCreating] = useState(false);
  const studies = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["studies"],
    queryFn: ({ pageParam: cursor }) => data(api.GET("/v1/studies", { params: { query: { cursor } } })),
  });
  return (
    <>
      <Heading title="Studies" lead="Judges compare photos two at a time, and their votes become a ranking.">
        {mayWrite && market && (
          <button type="button" class="button primary" onClick={() => setCreating(true)}>
            <Plus /> New study
          </button>
        )}
      </Heading>
      <Loaded query={studies} cards={3}>
        {({ pages }) => {
          const own = pages.flatMap(({ items }) => items).filter((study) => !study.market || study.market === market);
          return own.length || studies.hasNextPage ? (
            <ul class="cards">
              {own.map(({ id, name, question, item_count, votes, open }) => (
                <li key={id} class="card">
                  <div class="card-text">
                    <div class="spread">
                      <a href={link("study", { id })}>{name}</a>
                      <span class={open ? "tag cool" : "tag"}>{open ? "Open" : "Closed"}</span>
                    </div>
                    <p class="amount">{question}</p>
                    <p class="muted">
                      {count(item_count, "item")} · {count(votes, "vote")}
                    </p>
                  </div>
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={Vote} title="There are no studies yet">
              A study asks one question, such as which kitchen is better, about the photos of one room.
            </Empty>
          );
        }}
      </Loaded>
      <ShowMore query={studies} />
      {creating && <NewStudy onClose={() => setCreating(false)} />}
    </>
  );
}

function NewStudy({ onClose }: { onClose: () => void }) {
  const { market } = useMarket();
  const create = useChange(async ({ name = "", question = "", room = "", photos, quota }: Values) => {
    const query = { room, limit: optionalNumber(photos) };
    const body = { name, question, market: market.id, query, quota: optionalNumber(quota) };
    go(link("study", { id: (await data(api.POST("/v1/studies", { body }))).id }));
  });
  return (
    <Dialog title="New study" onClose={onClose}>
      <Form class="stack" onSend={(values) => create.mutate(values)}>
        <Field label="Name" name="name" placeholder="Kitchens" required />
        <Field label="Question" name="question" placeholder="Which kitchen is better?" required />
        <div class="fields">
          <Choice label="Room" name="room" options={Object.keys(ROOM_KEYS).map((room) => [room, label(room)])} />
          <Field label="Photos, at most" name="photos" type="number" min={2} step={1} defaultValue="200" required />
          <Field label="Votes for each judge" name="quota" type="number" min={1} step={1} placeholder="No end" />
        </div>
        <Fault error={create.error} />
        <button type="submit" class="button primary" disabled={create.isPending}>
          Create
        </button>
      </Form>
    </Dialog>
  );
}
