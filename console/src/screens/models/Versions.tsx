import type { ComponentChildren } from "preact";
import { useSession } from "../../app/context";
import { here, parameter } from "../../app/route";
import { moment } from "../../app/wording";
import { Table } from "../../parts/Layout";

export const MODEL_TABS = { models: "Valuation", "plan-models": "Floor plans" };

interface Version {
  id: string;
  version: number;
  active: boolean;
  created_at: string;
}

/** The version whose report is on show: the one in the address, or else the active one. */
export const chosen = <Model extends Version>(models: Model[]) =>
  models.find(({ id }) => id === parameter("model")) ?? models.find(({ active }) => active) ?? models[0];

interface Props<Model> {
  models: Model[];
  columns: Record<string, (model: Model) => ComponentChildren>;
  onActivate: (id: string) => void;
}

export function Versions<Model extends Version>({ models, columns, onActivate }: Props<Model>) {
  const { mayWrite } = useSession();
  const shown = chosen(models);
  return (
    <Table name="All versions" head={["Version", "", ...Object.keys(columns), "Trained"]}>
      {models.map((model) => (
        <tr key={model.id}>
          <th scope="row">
            <a href={here({ model: model.id })} aria-current={model === shown}>
              Version {model.version}
            </a>
          </th>
          <td>
            {model.active && <span class="tag cool">Active</span>}
            {!model.active && mayWrite && (
              <button type="button" class="button" onClick={() => onActivate(model.id)}>
                Activate
              </button>
            )}
          </td>
          {Object.entries(columns).map(([name, cell]) => (
            <td key={name}>{cell(model)}</td>
          ))}
          <td>{moment(model.created_at)}</td>
        </tr>
      ))}
    </Table>
  );
}
