// Why a label has its score.
import { html } from "../lib/preact.js";
import { paths } from "../lib/router.js";
import { score } from "../lib/words.js";

export const TERMS = "terms { name value concept { id name } }";

const FACT_TERMS_SHOWN = 6;
const FULL_BAR = 4;
const MEANINGS = {
  appearance: "Its looks",
  competition: "Look-alikes",
  overlap: "A surer box",
  training: "Training",
  verdict: "A person's verdict",
};
const LINKS = { object: "with", scene: "in", attribute: "is" };

const logistic = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const signed = (value) => (value < 0 ? "−" : "+") + score(Math.abs(value));
const fromFacts = (terms) => terms.filter((term) => term.concept).sort((a, b) => b.value - a.value);

/** Such as "looks 0.71, with wheel, in raceway". */
export function reasons(terms) {
  const looks = terms.find((term) => term.name === "appearance");
  if (!looks) return "supplied by a person";
  const helping = fromFacts(terms).filter((term) => term.value > 0);
  const strongest = Object.keys(LINKS).flatMap((name) => helping.find((term) => term.name === name) ?? []);
  const named = strongest.map((term) => `${LINKS[term.name]} ${term.concept.name}`);
  return [`looks ${score(logistic(looks.value))}`, ...named].join(", ");
}

export function ScoreTerms({ label }) {
  if (!label.terms.length) return null;
  const facts = fromFacts(label.terms);
  const rest = facts.splice(FACT_TERMS_SHOWN);
  const sum = (terms) => terms.reduce((total, term) => total + term.value, 0);
  const own = label.terms.filter((term) => !term.concept);
  return html`
    <table class="terms">
      <caption class="unseen">The terms of the score, in log-odds</caption>
      <tbody>
        ${own.map((term) => row(MEANINGS[term.name] ?? term.name, term.value))}
        ${facts.map(({ name, concept, value }) =>
          row(html`${LINKS[name]} <a href=${paths.concept(concept)}>${concept.name}</a>`, value),
        )}
        ${rest.length > 0 && row(`${rest.length} more from facts`, sum(rest))}
      </tbody>
      <tfoot>
        <tr><th scope="row" colspan="2">Log-odds of ${score(label.score)}</th><td>${signed(sum(label.terms))}</td></tr>
      </tfoot>
    </table>
  `;
}

function row(name, value) {
  const length = 50 * Math.min(Math.abs(value) / FULL_BAR, 1);
  return html`
    <tr>
      <th scope="row">${name}</th>
      <td class="bar"><span class=${value < 0 ? "against" : "for"} style="width: ${length}%" /></td>
      <td>${signed(value)}</td>
    </tr>
  `;
}
