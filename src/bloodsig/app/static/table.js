// A table of samples, uploaded.
import { $, all, element, group, headline, interval, listed, on, percent, showTime, typedTime, withCode } from "./display.js";
import { button, chooseIn } from "./problems.js";
import { latest, request } from "./requests.js";

const SECONDS = 180;
const FORM_BYTES = 2000; // what a form adds to its files
const chosen = {}; // `expression` and `samples`: each a name, a size, and the content when it was chosen
const asked = new Map(); // what these files have left open: each question's `choices` and `value`
let statedScale; // without one, a cohort's own

const QUESTIONS = {
  sheet: { label: "Sheet", about: "expression" },
  assay: { label: "Matrix", about: "expression" },
  strand: { label: "Library", about: "expression" },
  samples_sheet: { label: "Sample table's sheet", about: "samples" },
  event: { label: "Event", about: "samples" },
};

const CELLS = {
  sample: (result) => result.sample,
  predicted: headline,
  interval,
  call: (result) => result.call ?? "",
  risk: (result) => percent(result.risk),
  group,
  level: (result, { level }) => percent(result.probabilities[level]),
  band: (result) => result.risk_band ?? "",
  warnings: (result) => withCode(result.warnings.join(" ")),
};

async function ask() {
  if (!chosen.expression) return undefined;
  const { limit, url } = $("#table").dataset;
  if (chosen.expression.size + (chosen.samples?.size ?? 0) + FORM_BYTES > limit) {
    throw new Error("That file is too large for the page. Use `bloodsig predict`.");
  }
  const body = new FormData();
  for (const [field, { name, content }] of Object.entries(chosen)) body.set(field, new Blob([await content]), name);
  const at = typedTime();
  const settings = { scale: $("#scale").value, cohort: document.body.dataset.cohort || undefined, at };
  for (const [key, { value }] of asked) settings[key] = value || undefined;
  const query = new URLSearchParams(Object.entries(settings).filter(([, value]) => value !== undefined));
  return { ...(await request(`${url}?${query}`, { method: "POST", body, seconds: SECONDS })), at };
}

function draw(answer) {
  const link = $("#download");
  URL.revokeObjectURL(link.href);
  if (!answer) return;
  link.href = URL.createObjectURL(new Blob([answer.tsv], { type: "text/tab-separated-values" }));
  showTime($("#scored .by-time"), answer.at);
  $("#file-notes").replaceChildren(...withCode(answer.notes.join(" ")));
  const results = answer.predictions;
  const isCommon = (text) => results.length > 1 && results.every(({ warnings }) => warnings.includes(text));
  const common = results[0].warnings.filter(isCommon);
  $("#file-warnings").replaceChildren(...listed(common.map((text) => `Every sample: ${text}`)));
  const headings = all("#scored th");
  const rows = document.createDocumentFragment();
  for (const result of results) {
    const shown = { ...result, warnings: result.warnings.filter((text) => !common.includes(text)) };
    const cells = headings.map(({ dataset, textContent }) => {
      const cell = element("td", "", ...[CELLS[dataset.column](shown, dataset)].flat());
      cell.dataset.label = textContent;
      return cell;
    });
    rows.append(element("tr", "", ...cells));
  }
  $("#scored tbody").replaceChildren(rows);
}

function remedy({ key, choices }) {
  if (key === "samples") return { buttons: [button("Add a sample table", () => $("#samples").click())] };
  if (key === "scale") return { buttons: choices.map((to) => button(`Read as ${to}`, () => chooseIn($("#scale"), to))) };
  if (key in QUESTIONS) {
    asked.set(key, { choices, value: "" });
    showChosen();
  }
  return {};
}

const predict = latest(ask, draw, { result: "#scored", problem: "#file-error", pending: "#file-pending", remedy });

function showChosen() {
  $("#file-name").textContent = chosen.expression?.name ?? "";
  $("#samples-name").textContent = chosen.samples?.name ?? "";
  $("#no-samples").hidden = !chosen.samples;
  $("#sample-table").hidden &&= !chosen.samples;
  for (const [key, { label }] of Object.entries(QUESTIONS)) {
    if (!asked.has(key)) $(`#${key}`)?.parentElement.remove();
    if (!asked.has(key) || $(`#${key}`)) continue;
    const options = asked.get(key).choices.map((choice) => new Option(choice, choice));
    const select = element("select", "", new Option("Choose…", ""), ...options);
    Object.assign(select, { id: key, value: asked.get(key).value });
    $("#questions").append(element("label", "choice", `${label} `, select));
  }
}

function choose(field, file) {
  const fits = file?.size <= $("#table").dataset.limit;
  if (file) chosen[field] = { name: file.name, size: file.size, content: fits ? file.arrayBuffer() : null };
  else delete chosen[field];
  for (const [key, { about }] of Object.entries(QUESTIONS)) if (about === field) asked.delete(key);
  showChosen();
  predict();
}

export function showTable() {
  $("#scale").value = statedScale ?? $("#scale").value;
  showChosen();
  predict();
}

on("change", "#file, #samples", ({ target }) => {
  if (target.files.length) choose(target.id === "file" ? "expression" : "samples", target.files[0]);
  target.value = ""; // or choosing the same file again, after editing it, would not count as a change
});
on("click", "#no-samples", () => (choose("samples"), $("#samples").focus()));
on("change", "#scale", ({ target }) => ((statedScale = target.value), predict()));
on("change", "#questions", ({ target }) => ((asked.get(target.id).value = target.value), predict()));
on("input", "#at", () => $("#table") && predict());
