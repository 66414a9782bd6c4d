import { useQuery } from "@tanstack/preact-query";
import { Shapes } from "lucide-preact";
import { data, type Schemas } from "../../api/client";
import { api, useChange } from "../../api/queries";
import { useMarket, useSession } from "../../app/context";
import { count, label, words } from "../../app/wording";
import { Form, showing } from "../../parts/Form";
import { JobStatus, useJob } from "../../parts/Job";
import { Heading, Section, Tabs } from "../../parts/Layout";
import { Empty, Fault, Loaded, Notes } from "../../parts/States";
import { Thumbnail } from "../../parts/Thumbnail";
import { LABEL_TABS } from "./Label";

const EXAMPLES = 6;

export function Styles() {
  const { path } = useMarket();
  const { mayWrite } = useSession();
  const clusters = useQuery({
    queryKey: ["clusters", path],
    queryFn: () => data(api.GET("/v1/markets/{market}/rooms/clusters", { params: { path } })),
  });
  const finding = useJob(() => api.POST("/v1/markets/{market}/rooms/clusters", { params: { path }, body: {} }));
  return (
    <>
      <Heading title="Label" lead="Photos that look alike. A style that you name counts in later valuation models.">
        {mayWrite && (
          <button type="button" class="button" disabled={finding.busy} onClick={() => finding.start.mutate()}>
            <Shapes /> Find styles
          </button>
        )}
      </Heading>
      <Tabs screens={LABEL_TABS} />
      <JobStatus job={finding}>
        {({ kept_named }: { kept_named: string[] }) => (
          <Notes
            notes={kept_named.map((room) => `The ${words(room)} styles stay as they were, since you have named some.`)}
          />
        )}
      </JobStatus>
      <Loaded query={clusters} cards={4}>
        {({ items }) =>
          items.length ? (
            [...new Set(items.map(({ room }) => room))].map((room) => (
              <Section key={room} title={label(room)}>
                <ul class="cards large">
                  {items
                    .filter((cluster) => cluster.room === room)
                    .map((cluster, place) => (
                      <Style key={cluster.id} cluster={cluster} title={`${label(room)} style ${place + 1}`} />
                    ))}
                </ul>
              </Section>
            ))
          ) : (
            <Empty icon={Shapes} title="No styles have been found yet">
              Fanlight can group the photos of each room that has 30 or more.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Style({ cluster, title }: { cluster: Schemas["Cluster"]; title: string }) {
  const path = { ...useMarket().path, cluster_id: cluster.id };
  const { mayWrite } = useSession();
  const rename = useChange((name: string | null) =>
    api.PUT("/v1/markets/{market}/rooms/clusters/{cluster_id}", { params: { path }, body: { name } }),
  );
  const slides = cluster.examples.map((id) => ({ id, caption: cluster.name ?? title }));
  return (
    <li class="card">
      <div class="mosaic">
        {slides.slice(0, EXAMPLES).map(({ id }) => (
          <Thumbnail key={id} id={id} slides={slides} />
        ))}
      </div>
      <div class="card-text stack tight">
        <div class="spread">
          <h3 aria-live="polite">{cluster.name ?? title}</h3>
          <small>{count(cluster.photos, "photo")}</small>
        </div>
        {mayWrite && (
          <Form class="row ask" onSend={({ name }) => rename.mutate(name || null)}>
            <input
              name="name"
              aria-label={`Name of ${title}`}
              placeholder="Name this style"
              maxLength={100}
              ref={showing(cluster.name ?? "")}
            />
            <button type="submit" class="button" aria-busy={rename.isPending}>
              Save
            </button>
          </Form>
        )}
        <Fault error={rename.error} />
      </div>
    </li>
  );
}
