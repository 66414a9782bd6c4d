import { Scale } from "lucide-preact";
import { useActiveModel } from "../../api/reads";
import { useMarket } from "../../app/context";
import { link, parameter } from "../../app/route";
import { Heading } from "../../parts/Layout";
import { Empty, Loaded } from "../../parts/States";
import { Analysis } from "./Analysis";
import { Describe } from "./Describe";

export function Value() {
  const { market, say } = useMarket();
  const { models, active } = useActiveModel(market.id);
  const [listing_id, facts] = [parameter("id"), parameter("facts")];
  if (active && listing_id) return <Analysis model={active} subject={{ listing_id }} />;
  if (active && facts && !parameter("edit"))
    return <Analysis model={active} subject={{ property: JSON.parse(facts) }} />;
  return (
    <>
      <Heading title="Value a home" />
      <Loaded query={models}>
        {() =>
          active ? (
            <Describe modelId={active.id} />
          ) : (
            <Empty icon={Scale} title="There is no model yet" action={{ href: link("models"), text: "Go to models" }}>
              A valuation model learns from this market’s {say.deal}s. It needs at least 50.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
