// The state of the review queue. Verdicts show at once, and reach the server in the order given.
import { graphql } from "./api.js";
import { useEffect, useMemo, useState } from "./preact.js";
import { judgeDoubt, judgeInstance } from "./verdicts.js";

const BATCH = 18;
const MOST_DOUBTS = 500;

/** A queue lasts as long as the tab, so that opening a photo keeps the position and the undo history. */
const queues = new Map();

export function useReviewQueue(fields, filter) {
  const [, redraw] = useState();
  const queue = useMemo(() => {
    const key = JSON.stringify(filter);
    if (!queues.has(key)) queues.set(key, new ReviewQueue(fields, filter));
    return queues.get(key);
  }, []);
  useEffect(() => {
    queue.onChange = () => redraw({});
    if (!queue.doubts?.length) queue.nextBatch();
    else queue.onChange();
  }, []);
  return queue;
}

class ReviewQueue {
  doubts = null;
  /** An index into `doubts`. One past the last means that the batch is done. */
  cursor = 0;
  verdicts = new Map();
  error = null;
  saving = 0;
  onChange = () => {};
  /** By doubt, the verdict that the server has, and the instance that holds it. */
  #saved = new Map();
  #passedOver = new Set();
  #steps = [];
  #requests = Promise.resolve();

  constructor(fields, filter) {
    this.query = `query ($concept: String, $kind: Kind, $first: Int!) {
      doubts(concept: $concept, kind: $kind, first: $first) { ${fields} }
    }`;
    this.filter = filter;
  }

  get given() {
    return [...this.verdicts.values()].filter(Boolean).length;
  }

  get canUndo() {
    return this.#steps.length > 0;
  }

  point(index) {
    this.cursor = index;
    this.onChange();
  }

  move(step) {
    if (this.doubts?.[this.cursor + step]) this.point(this.cursor + step);
  }

  judge(verdict, index = this.cursor) {
    const doubt = this.doubts?.[index];
    if (!doubt) return;
    this.#steps.push({ doubts: this.doubts, index, before: this.verdicts.get(doubt.id) ?? null });
    this.#record(doubt, verdict);
    this.point(verdict ? index + 1 : index);
  }

  undo = () => {
    if (!this.canUndo) return;
    const { doubts, index, before } = this.#steps.pop();
    this.doubts = doubts;
    this.#record(doubts[index], before);
    this.point(index);
  };

  nextBatch = () => {
    const shown = this.doubts;
    for (const { id } of shown ?? []) if (!this.verdicts.get(id)) this.#passedOver.add(id);
    this.#inTurn(async () => {
      if (this.doubts !== shown) return; // a second press must not skip a batch unseen
      const first = Math.min(BATCH + this.#passedOver.size, MOST_DOUBTS);
      const { doubts } = await graphql(this.query, { ...this.filter, first });
      const unseen = doubts.filter(({ id }) => !this.#passedOver.has(id));
      if (!unseen.length) this.#passedOver.clear();
      this.doubts = (unseen.length ? unseen : doubts).slice(0, BATCH);
      for (const { id } of this.doubts) [this.verdicts, this.#saved].forEach((known) => known.delete(id));
      this.cursor = 0;
    });
  };

  #record(doubt, verdict) {
    this.verdicts.set(doubt.id, verdict);
    this.#inTurn(async () => {
      const saved = this.#saved.get(doubt.id);
      try {
        if (verdict) this.#saved.set(doubt.id, { verdict, instance: await judgeDoubt(doubt, verdict) });
        else if (saved) await judgeInstance(saved.instance, null).then(() => this.#saved.delete(doubt.id));
      } catch (error) {
        this.verdicts.set(doubt.id, saved?.verdict);
        throw new Error(`The verdict on “${doubt.concept.name}” was not saved. ${error.message}`);
      }
    });
  }

  #inTurn(work) {
    this.error = null;
    this.saving += 1;
    this.#requests = this.#requests
      .then(work)
      .catch((error) => (this.error = error))
      .then(() => {
        this.saving -= 1;
        this.onChange();
      });
  }
}
