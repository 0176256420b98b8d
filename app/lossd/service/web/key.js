// The API key. It is asked for when the service wants one, and is kept in memory alone.

import { byId } from "./dom.js";

let key = "";

export const currentKey = () => key;

export function askForKey(retry) {
  const [form, input] = [byId("key-form"), byId("key")];
  byId("key-hint").textContent = key
    ? "That key was not accepted. Try another."
    : "This service needs its API key. The page forgets it when you leave.";
  form.hidden = false;
  form.onsubmit = () => {
    key = input.value.trim();
    form.reset();
    form.hidden = true;
    retry();
  };
  input.focus();
}
