// One sample, typed in.
import { $, all, element, group, headline, interval, listed, number, parse, percent } from "./display.js";
import { show, showTime, typedNumber, typedTime } from "./display.js";
import { latest, request } from "./requests.js";

const genes = all(".gene").map((row) => ({
  ...row.dataset,
  row,
  slider: row.querySelector("[type=range]"),
  box: row.querySelector("[type=text]"),
}));
const covariates = all(".covariate").map((box) => ({ id: box.dataset.name, name: box.dataset.name, box }));

// The chart's scale is the widest swing within the training range, so that bars keep their meaning.
const usualReach = Math.max(
  ...genes.map((gene) => (Math.abs(gene.coefficient) * (gene.high - gene.low)) / gene.sd / 2),
  Number.EPSILON,
);

function covariateValue({ box, name }) {
  if (box.tagName === "INPUT") return typedNumber(box, name);
  if (!box.value) throw new Error(`Choose ${name}.`);
  return box.value;
}

async function ask() {
  const sample = {
    covariates: Object.fromEntries(covariates.map((covariate) => [covariate.id, covariateValue(covariate)])),
    values: Object.fromEntries(genes.map(({ id, box, name }) => [id, typedNumber(box, name, false)])),
    batch: $("#batch")?.value || null,
    cohort: document.body.dataset.cohort || null,
    at: typedTime(),
  };
  const headers = { "Content-Type": "application/json" };
  return { ...(await request("/predict", { method: "POST", headers, body: JSON.stringify(sample) })), at: sample.at };
}

function draw(answer) {
  showTime($("#result .by-time"), answer?.at);
  for (const { row, warned } of genes) {
    row.classList.toggle("outside", !!answer?.warnings.some((text) => text.startsWith(`${warned} is outside`)));
  }
  if (!answer) return;
  $("#predicted").textContent = headline(answer);
  $("#predicted").dataset.value = answer.predicted;
  show($("#interval"), answer.low === null ? "" : `90% interval: ${interval(answer)}`);
  show($("#call"), answer.call ? `Call: ${answer.call}` : "");
  show($("#band"), answer.risk_band ? `Risk band: ${answer.risk_band}` : "");
  show($("#risk"), percent(answer.risk));
  show($("#group"), group(answer));
  $("#warnings").replaceChildren(...listed(answer.warnings));
  // An object's keys lose their order if they are numbers, so the levels are taken from the table's heading.
  const levels = all("[data-level]").map(({ dataset }) => [dataset.level, answer.probabilities[dataset.level]]);
  $("#levels")?.replaceChildren(...levels.map(([level, share]) => barRow("level", level, "", share, percent(share))));
  const reach = Math.max(usualReach, ...Object.values(answer.contributions).map(Math.abs));
  const rows = [...covariates, ...genes].map(({ id, name }) => {
    const value = answer.contributions[id];
    return barRow("shap", name, value < 0 ? "lowers" : "raises", Math.abs(value) / reach / 2, number(value, "exceptZero"));
  });
  $("#chart").replaceChildren(...rows);
}

function barRow(kind, name, direction, width, text) {
  const bar = element("div", `bar ${direction}`);
  bar.style.width = `${100 * width}%`;
  const row = element("div", kind, element("span", "", name), element("div", "axis", bar), element("span", "", text));
  row.role = "listitem";
  return row;
}

export function startSample() {
  const predict = latest(ask, draw, { result: $("#answer"), problem: $("#error"), pending: $("#pending") });
  for (const { slider, box } of genes) {
    slider.addEventListener("input", () => (box.value = slider.value));
    box.addEventListener("input", () => Number.isFinite(parse(box.value)) && (slider.value = parse(box.value)));
  }
  $("#inputs").addEventListener("input", predict);
  $("#inputs").addEventListener("reset", () => setTimeout(predict));
  $("#inputs").addEventListener("submit", (event) => event.preventDefault());
  $("#at")?.addEventListener("input", predict);
  predict();
}
