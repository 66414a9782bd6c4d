// Chart.js, with only the parts in use, in the console's style.
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineElement,
  LogarithmicScale,
  PointElement,
  ScatterController,
  Tooltip,
} from "chart.js";

Chart.register(BarController, ScatterController, BarElement, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, LogarithmicScale, Legend, Tooltip);

const style = getComputedStyle(document.body);
Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: style.getPropertyValue("--muted"),
  borderColor: style.getPropertyValue("--rule"),
});
Chart.defaults.font.family = style.fontFamily;
Chart.defaults.plugins.legend.display = false;
Object.assign(Chart.defaults.elements.bar, { borderRadius: 3 });

export { Chart };
