import {
  Activity,
  ChartLine,
  House,
  type LucideIcon,
  PencilRuler,
  Scale,
  Search as SearchIcon,
  Tags,
  Upload,
  Vote,
} from "lucide-preact";
import type { FunctionComponent } from "preact";
import { Homes } from "../screens/homes/Homes";
import { Import } from "../screens/import/Import";
import { Jobs } from "../screens/jobs/Jobs";
import { Label } from "../screens/label/Label";
import { Styles } from "../screens/label/Styles";
import { Listing } from "../screens/listing/Listing";
import { Models } from "../screens/models/Models";
import { PlanModels } from "../screens/models/PlanModels";
import { Plan } from "../screens/plan/Plan";
import { Search } from "../screens/search/Search";
import { Studies } from "../screens/studies/Studies";
import { Study } from "../screens/studies/Study";
import { Value } from "../screens/value/Value";

interface Section {
  title: string;
  icon: LucideIcon;
  /** By the name in the address. The menu leads to the first. */
  screens: Record<string, FunctionComponent>;
  writes?: boolean;
}

export const SECTIONS: Section[] = [
  { title: "Search", icon: SearchIcon, screens: { search: Search } },
  { title: "Homes", icon: House, screens: { homes: Homes, listing: Listing } },
  { title: "Value", icon: Scale, screens: { value: Value } },
  { title: "Floor plan", icon: PencilRuler, screens: { plan: Plan } },
  { title: "Vote", icon: Vote, screens: { studies: Studies, study: Study } },
  { title: "Label", icon: Tags, screens: { label: Label, styles: Styles } },
  { title: "Models", icon: ChartLine, screens: { models: Models, "plan-models": PlanModels } },
  { title: "Jobs", icon: Activity, screens: { jobs: Jobs } },
  { title: "Import", icon: Upload, screens: { import: Import }, writes: true },
];

export const WITHOUT_MARKET = ["plan", "plan-models", "studies", "study", "jobs", "import"];

export const sectionOf = (screen: string) => SECTIONS.find(({ screens }) => Object.hasOwn(screens, screen));
export const firstScreen = (section?: Section) => Object.keys(section?.screens ?? {})[0] ?? "";
