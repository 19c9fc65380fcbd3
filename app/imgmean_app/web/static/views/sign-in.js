// This view asks for the token after the service has refused a call.

import { call, keepToken } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { field, heading, problem, textInput } from "../core/parts.js";

export function signInView(main, { wasRefused, onDone, signal }) {
  const token = textInput("token", { type: "password", required: true });
  const notices = h("div", wasRefused && problem({ message: "The token was not accepted." }));

  async function onsubmit(event) {
    event.preventDefault();
    keepToken(token.value.trim());
    try {
      await call("v1/folders", { signal }); // A 401 shows this view again.
      onDone();
    } catch (error) {
      patch(notices, problem(error));
    }
  }

  const hint = [
    ["The token is in the file ", h("code", "token"), " in the service's state folder, "],
    [h("code", "~/.local/state/imgmean"), " by default, or in ", h("code", "IMGMEAN_TOKEN")],
    " if that was set. This browser keeps it until you sign out.",
  ];
  main.classList.add("narrow");
  main.append(
    heading("Sign in"),
    h(
      "form.card",
      { onsubmit },
      notices,
      field("Token", token, hint),
      h("button.primary", "Sign in"),
    ),
  );
  token.focus();
}
