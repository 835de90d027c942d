// Sends a review of the record on this page, or has its result previewed.

import { find } from "./dom.js";
import { call, json } from "./http.js";

const { id, revision: seen, person } = find("#record-actions").dataset;
const revision = Number(seen);

export const signature = person;

let unanswered = false;

/** A save whose answer was lost has changed the record too. */
async function explain(problem) {
  if (problem.code === "stale_revision") {
    const next = unanswered && (await json(`/v1/analyses/${id}`)).reviews[revision];
    problem.message =
      next.reviewer === person
        ? "Your earlier try did arrive. That save is stored, but what you changed after it is not."
        : "Someone else has saved this record since you opened it, or you did in another tab. Your changes here are not saved.";
    find("#stale")?.removeAttribute("hidden");
  }
  throw problem;
}

export const preview = (review) =>
  json(`/app/records/${id}/preview`, { revision, ...review }).catch(explain);

export const store = (review, query = "") =>
  call(`/v1/analyses/${id}/reviews${query}`, { revision, ...review }).catch((problem) => {
    unanswered ||= !(problem.status < 500);
    return explain(problem);
  });
