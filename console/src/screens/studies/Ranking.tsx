import { useInfiniteQuery } from "@tanstack/preact-query";
import { Vote } from "lucide-preact";
import { data, type Schemas } from "../../api/client";
import { api, BY_CURSOR } from "../../api/queries";
import { fixed } from "../../app/wording";
import { Download } from "../../parts/Download";
import { Section } from "../../parts/Layout";
import { Photo } from "../../parts/Photo";
import { Empty, Loaded, ShowMore } from "../../parts/States";

const PAGE = 20;
const Z = 1.96;

export function Ranking({ study }: { study: Schemas["Study"] }) {
  const path = { study_id: study.id };
  const scores = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["scores", path],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET("/v1/studies/{study_id}/scores", { params: { path, query: { cursor, limit: PAGE } } })),
  });
  const file = () => api.GET("/v1/studies/{study_id}/scores.csv", { params: { path }, parseAs: "blob" });
  return (
    <Section
      title="Ranking"
      lead="The average item scores 0. Each bar reaches two standard errors either way: where bars overlap, the order is in doubt."
      actions={
        <Download name="scores.csv" get={file}>
          Scores
        </Download>
      }
    >
      <Loaded query={scores} cards={4}>
        {({ pages }) => {
          const items = pages.flatMap((page) => page.items);
          const reach = Math.max(...items.map(({ score, stderr }) => Math.abs(score) + Z * stderr));
          return pages[0]?.votes ? (
            <ol class="cards small">
              {items.map((item) => (
                <Ranked key={item.id} item={item} study={study.id} reach={reach} />
              ))}
            </ol>
          ) : (
            <Empty icon={Vote} title="Nobody has voted yet">
              Invite a judge, and send the link. It opens a page with two photos and nothing else.
            </Empty>
          );
        }}
      </Loaded>
      <ShowMore query={scores} />
    </Section>
  );
}

function Ranked({ item, study, reach }: { item: Schemas["ItemScore"]; study: string; reach: number }) {
  const { id, photo_id, rank, score, stderr, wins, draws, losses } = item;
  const across = (value: number) => `${50 + (50 * value) / reach}%`;
  return (
    <li class="card">
      {photo_id && <Photo id={photo_id} study={study} alt={`The photo in place ${rank}`} />}
      <div class="card-text">
        <div class="spread">
          <span class="badge">{rank}</span>
          <p>
            <b>{fixed(score, 2)}</b> <span class="muted">± {fixed(Z * stderr, 2)}</span>
          </p>
        </div>
        {!photo_id && <p>{id}</p>}
        <div class="interval" aria-hidden="true">
          <span style={{ left: across(score - Z * stderr), right: across(-score - Z * stderr) }} />
        </div>
        <small>
          Won {wins}, drew {draws}, lost {losses}
        </small>
      </div>
    </li>
  );
}
