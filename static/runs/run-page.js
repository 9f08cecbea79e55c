import { drawHistogram } from "../charts/histogram-chart.js";
import { variantColour } from "../charts/style.js";
import { pageData } from "../common/dom.js";
import { startFindings } from "./findings.js";
import { startRunCharts } from "./run-charts.js";

const run = pageData("run");

if (run.intervals) startFindings(startRunCharts(run));
if (run.histogram.length)
  drawHistogram(document.getElementById("histogram"), run.histogram, variantColour(run.colour));
