// How the page gets its token. That stays in this tab's storage and travels only in a header, so
// it is in no log, and no other site's request carries it as it would a cookie.

const TOKEN_KEY = "accrete.token";

/**
 * The token in a connection file, or the text itself. Empty if that cannot be one.
 * @param {string} text
 */
function tokenIn(text) {
  let token = text.trim();
  try {
    if (token.startsWith("{")) token = JSON.parse(token).token;
  } catch {
    return "";
  }
  return typeof token === "string" && /^[!-~]{1,1000}$/.test(token) ? token : "";
}

function fragment() {
  return new URLSearchParams(location.hash.slice(1));
}

/** Moves a token from the address, where the next person could read it, into storage. */
function takeTokenFromAddress() {
  const fields = fragment();
  const given = fields.get("token");
  if (given === null) return;
  fields.delete("token");
  history.replaceState(null, "", String(fields) ? `#${fields}` : location.pathname);
  sessionStorage.setItem(TOKEN_KEY, tokenIn(given));
}

/**
 * @param {string} problem With the last token, if any.
 * @param {() => void} onToken Called once there is one in storage.
 */
function signInForm(problem, onToken) {
  const alert = withAttributes(el("p.notice", problem), { role: "alert" });
  alert.hidden = !problem;
  /** @param {string} text */
  const offer = (text) => {
    const token = tokenIn(text);
    if (token) {
      sessionStorage.setItem(TOKEN_KEY, token);
      return onToken();
    }
    refill(alert, "That is neither a token nor a connection file with one.");
    alert.hidden = false;
  };

  const file = document.createElement("input");
  file.type = "file";
  file.addEventListener("change", async () => {
    if (file.files && file.files[0]) offer(await file.files[0].slice(0, 1e6).text());
  });
  const typed = document.createElement("input");
  withAttributes(typed, { type: "password", autocomplete: "off" });
  const form = el(
    "form.sign-in",
    el("h1", "Sign in"),
    alert,
    el(
      "p",
      "Use the connection file that you give to ",
      el("code", "--connect"),
      ", such as client.json in the coordinator’s state folder. Only its token is sent.",
    ),
    el("label", "Choose the file", file),
    el("label", "Or paste its token", typed),
    el("button", "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    offer(typed.value);
  });
  return form;
}
