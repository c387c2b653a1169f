// Asks the coordinator for news once a second, and keeps the page up to date.

const POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 10000;

/** An answer that says no. */
class Refusal extends Error {
  /**
   * @param {number} status HTTP's.
   * @param {string} reason
   */
  constructor(status, reason) {
    super(`${capitalize(reason.trim())}.`);
    this.status = status;
  }
}

/** All that one token sees. Nothing of it outlasts a sign-out. */
class Dashboard {
  /**
   * @param {string} token
   * @param {(problem: string) => void} signOut
   */
  constructor(token, signOut) {
    this.token = token;
    this.signOut = signOut;
    this.isClosed = false;
    this.wake = () => {};
    this.jobs = new JobList();
    this.workers = new WorkerList();
    /** @type {JobView | null} */
    this.job = null;
    this.user = el("span");
    this.trouble = withAttributes(el("p.notice"), { role: "status", hidden: "" });
    const leave = el("button.more", "Sign out");
    leave.addEventListener("click", () => signOut(""));
    this.element = el(
      "main",
      el("div.user", this.user, leave),
      this.trouble,
      this.jobs.element,
      this.workers.element,
    );
  }

  async run() {
    while (!this.isClosed) {
      const isBehind = await this.refresh().catch((error) => this.handle(error));
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        // A tab that nobody looks at waits until somebody does.
        if (!document.hidden) setTimeout(this.wake, isBehind ? 0 : POLL_MILLISECONDS);
      });
    }
  }

  close() {
    this.isClosed = true;
    this.select("");
    this.wake();
  }

  /** @param {string} path */
  async get(path) {
    const patience = new AbortController();
    setTimeout(() => patience.abort(), PATIENCE_MILLISECONDS);
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(path, { headers, signal: patience.signal });
    if (!response.ok) throw new Refusal(response.status, await response.text());
    return response.json();
  }

  /** Gives whether the job has iterations that are still to be fetched. */
  async refresh() {
    /** @type {Overview} */
    const overview = await this.get("api/overview");
    if (this.isClosed) return false;
    const id = fragment().get("job") || (overview.jobs.length > 0 ? overview.jobs[0].id : "");
    this.trouble.hidden = true;
    refill(this.user, named(overview.user), overview.is_admin && ", who sees everybody’s jobs");
    this.jobs.show(overview, id);
    this.workers.show(overview);
    this.select(id);
    return this.job !== null && this.refreshJob(this.job);
  }

  /** @param {JobView} view */
  async refreshJob(view) {
    const path = `api/jobs/${encodeURIComponent(view.id)}?first=${view.iterations}`;
    try {
      /** @type {JobNews} */
      const news = await this.get(path);
      if (this.isClosed) return false;
      // A coordinator that was restored from a backup has forgotten some.
      if (news.job.iterations < view.iterations) this.select("");
      else view.show(news);
      return news.iterations.length > 0 && view.iterations < news.job.iterations;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 404)) throw error;
      view.showAbsence("You have no such job. It may have been deleted.");
      return false;
    }
  }

  /** @param {string} id Empty for none. */
  select(id) {
    if (this.job && this.job.id === id) return;
    if (this.job) this.job.close();
    this.job = id ? new JobView(id) : null;
    if (this.job) this.jobs.element.after(this.job.element);
  }

  /** @param {Error} error */
  handle(error) {
    if (this.isClosed) return;
    const isRefusal = error instanceof Refusal;
    if (isRefusal && [401, 403].includes(error.status)) return this.signOut(error.message);
    refill(
      this.trouble,
      isRefusal ? error.message : "The coordinator does not answer.",
      " This is the last that it said, and the page keeps trying.",
    );
    this.trouble.hidden = false;
  }
}

function showLivePage() {
  const content = el("div");
  /** @type {Dashboard | null} */
  let dashboard = null;

  /** @param {string} problem */
  const signOut = (problem) => {
    sessionStorage.removeItem(TOKEN_KEY);
    open(problem);
  };
  const open = (problem = "") => {
    takeTokenFromAddress();
    const token = sessionStorage.getItem(TOKEN_KEY);
    if (dashboard && dashboard.token === token) return dashboard.wake();
    if (dashboard) dashboard.close();
    dashboard = token ? new Dashboard(token, signOut) : null;
    content.replaceChildren(dashboard ? dashboard.element : signInForm(problem, open));
    if (dashboard) dashboard.run();
  };

  document.title = `${location.host} · accrete`;
  document.body.append(el("header", el("div.brand", `accrete on ${location.host}`)), content);
  addEventListener("hashchange", () => open());
  document.addEventListener("visibilitychange", () => dashboard && dashboard.wake());
  open();
}

showLivePage();
