import { useQuery } from "@tanstack/preact-query";
import { GraduationCap } from "lucide-preact";
import { data } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket, useSession } from "../../app/context";
import { count } from "../../app/wording";
import { JobStatus, useJob } from "../../parts/Job";
import { Heading, Tabs } from "../../parts/Layout";
import { Notes } from "../../parts/States";
import { Lesson, type Lessons } from "./Lesson";
import { Queue } from "./Queue";

export const LABEL_TABS = { label: "Rooms", styles: "Styles" };

export function Label() {
  const { path } = useMarket();
  const { mayWrite } = useSession();
  const labels = useQuery({
    queryKey: ["labels", path],
    queryFn: () => data(api.GET("/v1/markets/{market}/rooms/labels", { params: { path, query: { limit: 1 } } })),
  });
  const training = useJob(() => api.POST("/v1/markets/{market}/rooms/train", { params: { path }, body: {} }));
  const lead = `The photos that Fanlight is least sure of. ${labels.data ? `${count(labels.data.total, "label")} so far.` : ""}`;
  return (
    <>
      <Heading title="Label" lead={lead}>
        {mayWrite && (
          <button
            type="button"
            class="button"
            disabled={training.busy || !labels.data?.total}
            onClick={() => training.start.mutate()}
          >
            <GraduationCap /> Retrain
          </button>
        )}
      </Heading>
      <Tabs screens={LABEL_TABS} />
      <JobStatus job={training}>{(result: Lessons) => <Lesson result={result} />}</JobStatus>
      {mayWrite ? <Queue /> : <Notes notes={["Labelling needs a key that may write."]} />}
    </>
  );
}
