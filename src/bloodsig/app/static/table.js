// A table of samples, uploaded.
import { $, all, element, group, headline, interval, listed, percent, showTime, typedTime } from "./display.js";
import { latest, request } from "./requests.js";

const SECONDS = 180;
const FORM_BYTES = 2000; // what a form adds to its files
const chosen = {}; // `expression` and `samples`: each a name, a size, and the content when it was chosen

const CELLS = {
  sample: (result) => result.sample,
  predicted: headline,
  interval,
  call: (result) => result.call ?? "",
  risk: (result) => percent(result.risk),
  group,
  level: (result, { level }) => percent(result.probabilities[level]),
  band: (result) => result.risk_band ?? "",
  warnings: (result) => result.warnings.join(" "),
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
  const query = new URLSearchParams(Object.entries(settings).filter(([, value]) => value !== undefined));
  return { ...(await request(`${url}?${query}`, { method: "POST", body, seconds: SECONDS })), at };
}

function draw(answer) {
  const link = $("#download");
  URL.revokeObjectURL(link.href);
  if (!answer) return;
  link.href = URL.createObjectURL(new Blob([answer.tsv], { type: "text/tab-separated-values" }));
  showTime($("#scored .by-time"), answer.at);
  $("#file-notes").textContent = answer.notes.join(" ");
  const results = answer.predictions;
  const isCommon = (text) => results.length > 1 && results.every(({ warnings }) => warnings.includes(text));
  const common = results[0].warnings.filter(isCommon);
  $("#file-warnings").replaceChildren(...listed(common.map((text) => `Every sample: ${text}`)));
  const headings = all("#scored th");
  const rows = document.createDocumentFragment();
  for (const result of results) {
    const own = { ...result, warnings: result.warnings.filter((text) => !common.includes(text)) };
    const cells = headings.map(({ dataset, textContent }) => {
      const cell = element("td", "", CELLS[dataset.column](own, dataset));
      cell.dataset.label = textContent;
      return cell;
    });
    rows.append(element("tr", "", ...cells));
  }
  $("#scored tbody").replaceChildren(rows);
}

export function startTable() {
  const predict = latest(ask, draw, { result: $("#scored"), problem: $("#file-error"), pending: $("#file-pending") });

  function choose(field, input, file) {
    const fits = file?.size <= $("#table").dataset.limit;
    if (file) chosen[field] = { name: file.name, size: file.size, content: fits ? file.arrayBuffer() : null };
    else delete chosen[field];
    input.value = ""; // or choosing the same file again, after editing it, would not count as a change
    $(`#${input.id}-name`).textContent = file?.name ?? "";
    $("#no-samples").hidden = !chosen.samples;
    predict();
  }

  for (const [field, input] of Object.entries({ expression: $("#file"), samples: $("#samples") })) {
    input.addEventListener("change", () => input.files.length && choose(field, input, input.files[0]));
  }
  $("#no-samples").addEventListener("click", () => choose("samples", $("#samples")));
  $("#scale").addEventListener("change", predict);
  $("#at")?.addEventListener("input", predict);
}
