import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { data, only, type Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { planModelsQuery } from "../../api/reads";
import { useOptionalMarket } from "../../app/context";
import { link } from "../../app/route";
import { count, fixed, percent } from "../../app/wording";
import { Score } from "../../parts/Layout";
import { Loaded, Notes } from "../../parts/States";
import { targetAmount, targetName } from "./targets";

type Item = Schemas["Item-Input"];

const PAUSE_MS = 120;
const WORTH_SHOWING = 0.01;

export function Predictions({ item }: { item: Item }) {
  const models = useQuery(planModelsQuery(useOptionalMarket()?.id));
  return (
    <Loaded query={models}>
      {(all) => {
        const active = all.filter((model) => model.active);
        const model = active.find(({ market }) => market) ?? active[0];
        return model ? (
          <Predicted item={item} model_id={model.id} />
        ) : (
          <p class="muted">
            There is no floor-plan model yet. <a href={link("plan-models")}>Train one</a> on your own plans.
          </p>
        );
      }}
    </Loaded>
  );
}

function Predicted({ item, model_id }: { item: Item; model_id: string }) {
  // A drag changes the outline at every frame.
  const [settled, setSettled] = useState(item);
  const [now, asked] = [JSON.stringify(item), JSON.stringify(settled)];
  useEffect(() => {
    const timer = setTimeout(() => setSettled(item), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [now]);
  const body = { model_id, items: [settled], similar: 0 };
  const prediction = useQuery({
    queryKey: ["prediction", body],
    placeholderData: keepPreviousData,
    async queryFn({ signal }) {
      const answer = await data(api.POST("/v1/floorplans/predict", { body, signal }));
      return { ...only(answer), synthetic: answer.synthetic };
    },
  });
  return (
    <Loaded query={prediction}>
      {({ area, attributes, warnings, synthetic }) => (
        <div class="stack" aria-busy={prediction.isPlaceholderData || now !== asked}>
          <p class="amount large" role="status">
            {fixed(area, 1)} m²
          </p>
          <Notes
            notes={[
              ...(synthetic ? ["The model learned from synthetic plans, and says nothing of real flats."] : []),
              ...warnings,
            ]}
          />
          <dl class="predictions">
            {Object.entries(attributes).map(([target, answer]) => (
              <div key={target}>
                <dt>{targetName(target)}</dt>
                <Answer target={target} answer={answer} />
                {!answer.better_than_constant && <dd class="muted">No better than an average, with what is known.</dd>}
              </div>
            ))}
          </dl>
        </div>
      )}
    </Loaded>
  );
}

function Answer({ target, answer }: { target: string; answer: Schemas["Prediction"]["attributes"][string] }) {
  if ("probabilities" in answer) {
    const likely = Object.entries(answer.probabilities).filter(([, share]) => share >= WORTH_SHOWING);
    return (
      <>
        <dd>
          <b>{answer.value}</b>
        </dd>
        <dd class="stack tight">
          {likely.map(([rooms, share]) => (
            <Score key={rooms} name={count(Number(rooms), "room")} share={share} />
          ))}
        </dd>
      </>
    );
  }
  const [value, doubt] =
    "probability" in answer
      ? [answer.value ? "Yes" : "No", `${percent(answer.value ? answer.probability : 1 - answer.probability)} likely`]
      : [
          targetAmount(target, answer.value),
          `${targetAmount(target, answer.low)} to ${targetAmount(target, answer.high)}`,
        ];
  return (
    <dd>
      <b>{value}</b> <small>{doubt}</small>
    </dd>
  );
}
