// The server does all the arithmetic. Text from the signature or a file is only ever set as textContent.
const $ = (selector) => document.querySelector(selector);
const binary = document.body.dataset.outcome === "binary";

const genes = [...document.querySelectorAll(".gene")].map((row) => ({
  ...row.dataset,
  row,
  slider: row.querySelector("[type=range]"),
  box: row.querySelector("[type=number]"),
}));

// The chart's scale is the widest swing within the training range, so that bars keep their meaning.
const usualReach = Math.max(
  ...genes.map((gene) => (Math.abs(gene.coefficient) * (gene.high - gene.low)) / gene.sd / 2),
  Number.EPSILON,
);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function show(node, text) {
  node.textContent = text;
  node.hidden = !text;
}

function number(value, signDisplay = "negative") {
  const options = { minimumFractionDigits: 2, maximumFractionDigits: 2, signDisplay };
  return value.toLocaleString("en", options).replace("-", "−");
}

function headline({ predicted }) {
  if (predicted === null) return "";
  if (!binary) return number(predicted);
  return predicted < 0.001 ? "<0.1%" : predicted > 0.999 ? ">99.9%" : `${(100 * predicted).toFixed(1)}%`;
}

const interval = ({ low, high }) => (low === null ? "" : `${number(low)} to ${number(high)}`);

async function post(url, type, body) {
  const response = await fetch(url, { method: "POST", headers: { "Content-Type": type }, body }).catch(() => {
    throw new Error("No answer. Check that `bloodsig serve` is still running.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

// Runs `ask` one call at a time, and shows only the answer to the newest input.
function latest(ask, draw, result, problem) {
  let busy = false;
  let stale = false;
  return async () => {
    stale = true;
    if (busy) return;
    busy = true;
    result.ariaBusy = "true";
    let outcome;
    while (stale) {
      stale = false;
      outcome = await ask().then((answer) => ({ answer }), (error) => ({ error }));
    }
    busy = false;
    result.ariaBusy = "false";
    result.hidden = !outcome.answer;
    show(problem, outcome.error?.message ?? "");
    draw(outcome.answer);
  };
}

async function askSample() {
  const blank = genes.find((gene) => !Number.isFinite(gene.box.valueAsNumber));
  if (blank) throw new Error(`Enter a number for ${blank.name}.`);
  const values = Object.fromEntries(genes.map((gene) => [gene.id, gene.box.valueAsNumber]));
  return post("/predict", "application/json", JSON.stringify({ values, batch: $("#batch")?.value || null }));
}

function drawSample(answer) {
  if (!answer) return;
  $("#predicted").textContent = headline(answer);
  $("#predicted").dataset.value = answer.predicted;
  show($("#interval"), answer.low === null ? "" : `90% interval: ${interval(answer)}`);
  show($("#band"), answer.risk_band ? `Risk band: ${answer.risk_band}` : "");
  $("#warnings").replaceChildren(...answer.warnings.map((warning) => element("li", "", warning)));
  const reach = Math.max(usualReach, ...Object.values(answer.contributions).map(Math.abs));
  $("#chart").replaceChildren(...genes.map((gene) => shapRow(gene, answer.contributions[gene.id], reach)));
  for (const gene of genes) {
    gene.row.classList.toggle("outside", answer.warnings.some((text) => text.startsWith(`${gene.id} `)));
  }
}

function shapRow(gene, value, reach) {
  const bar = element("div", value < 0 ? "bar lowers" : "bar raises");
  bar.style.width = `${(50 * Math.abs(value)) / reach}%`;
  const parts = [element("span", "", gene.name), element("div", "axis", bar)];
  const row = element("div", "shap", ...parts, element("span", "", number(value, "exceptZero")));
  row.role = "listitem";
  return row;
}

async function askFile() {
  const { files, dataset } = $("#file");
  if (!files.length) return undefined;
  if (files[0].size > dataset.limit) throw new Error("That file is too large for the page. Use `bloodsig predict`.");
  return post(`${dataset.url}?scale=${$("#scale").value}`, "application/octet-stream", files[0]);
}

function drawFile(answer) {
  const link = $("#download");
  URL.revokeObjectURL(link.href);
  link.hidden = !answer;
  if (!answer) return;
  link.href = URL.createObjectURL(new Blob([answer.tsv], { type: "text/tab-separated-values" }));
  $("#file-notes").textContent = answer.notes.join(" ");
  const rows = answer.predictions.map((result) => {
    const cells = [result.sample, headline(result)];
    if ($("[data-column=interval]")) cells.push(interval(result));
    if ($("[data-column=band]")) cells.push(result.risk_band ?? "");
    cells.push(result.warnings.join(" "));
    return element("tr", "", ...cells.map((text) => element("td", "", text)));
  });
  $("#scored tbody").replaceChildren(...rows);
}

const predictSample = latest(askSample, drawSample, $("#answer"), $("#error"));
const predictFile = latest(askFile, drawFile, $("#scored"), $("#file-error"));

for (const { slider, box } of genes) {
  slider.addEventListener("input", () => (box.value = slider.value));
  box.addEventListener("input", () => box.value && (slider.value = box.value));
}
$("#inputs").addEventListener("input", predictSample);
$("#inputs").addEventListener("reset", () => setTimeout(predictSample));
$("#inputs").addEventListener("submit", (event) => event.preventDefault());
$("#file").addEventListener("change", predictFile);
$("#scale").addEventListener("change", predictFile);
predictSample();
