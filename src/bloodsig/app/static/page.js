// The server does all the arithmetic. Text from the signature or a file is only ever set as textContent.
import { $ } from "./display.js";
import { watchSignature } from "./requests.js";
import { startSample } from "./sample.js";
import { startTable } from "./table.js";

watchSignature();
$("#cohort")?.addEventListener("change", ({ target }) => {
  const cohort = target.value;
  target.value = document.body.dataset.cohort; // what this page must show if Back returns to it
  location.search = new URLSearchParams({ cohort });
});
if ($("#inputs")) {
  startSample();
  startTable();
}
