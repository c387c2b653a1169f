// Lays out the report, from the data that the page holds.

/**
 * What `draw` gives for each head, under its name if there are several.
 * @param {ModelReport} report
 * @param {(head: Head) => Content} draw
 */
function forEachHead({ heads }, draw) {
  return heads.map((head) => {
    const content = draw(head);
    return content && [heads.length > 1 && el("h3", "Head ", named(head.name)), content];
  });
}

/** @param {Head} head */
function describeHead({ kind, column, event, classes, levels }) {
  const label = named(column);
  switch (kind) {
    case "binary":
      return ["whether ", label, " is ", named(event)];
    case "multiclass":
      return [`which of ${formatCount(classes)} classes `, label, " is"];
    case "multilabel":
      return [`which of ${countOf(classes, "tag")} `, label, " has"];
    case "quantile":
      return ["the quantiles of ", label, ` at ${levels.map(formatShare).join(", ")}`];
    case "poisson":
      return ["the expected count ", label];
    case "reconstruction":
      return ["how unusual ", label, " is, by the error of its reconstruction"];
    case "next_step":
      return ["each step of ", label, " from those before it"];
    default:
      return label;
  }
}

/**
 * @param {ModelReport} report
 * @param {HTMLElement[]} sections
 */
function reportHeader({ model_name, heads, columns, validation }, sections) {
  const links = sections.map(({ id }) =>
    withAttributes(el("a", capitalize(id)), { href: `#${id}` }),
  );
  return el(
    "header",
    el("div.brand", "accrete model report"),
    el("h1", model_name),
    el(
      "p.lead",
      "It predicts ",
      heads.map((head, place) => [place > 0 && "; ", describeHead(head)]),
      `. It reads ${countOf(columns.length, "column")}, and its search trained on ` +
        `${countOf(validation.training_rows, "row")}.`,
    ),
    el("nav", links),
  );
}

/**
 * Says which rows the plots of a section are from.
 * @param {ModelReport} report
 * @param {string} count How many of them.
 */
function sourceLine(report, count = "a sample of the") {
  const warning = report.validation.kind === "none" ? ", which flatter the model" : "";
  const rows = report.rows_name
    ? ["rows of ", named(report.rows_name)]
    : nameOwnRows(report) + warning;
  return el("p.lead", `From ${count} `, rows, ".");
}

/** @param {string} what */
function lackNotice(what) {
  return el(
    "p.notice",
    `This model’s file has no ${what}. To get them, give it labelled rows that it was not ` +
      "trained on:",
    el("code.command", "accrete report MODEL LABELLED.csv --out report.html"),
  );
}

/** @param {ModelReport} report */
function errorSection(report) {
  const title = "Where it is right and wrong";
  if (!report.heads.some(({ review }) => review)) {
    return section("errors", title, lackNotice("review of its answers, and so no plots of them"));
  }
  /** @param {Head} head */
  const draw = (head) => {
    const { review } = head;
    if (head.kind === "reconstruction" || head.kind === "next_step")
      return el("p", "It has no label to plot against. Its predictions have each row’s error.");
    if (!review) return el("p", "None of the rows has its label.");
    return [
      sourceLine(report, formatCount(Number(review.rows))),
      head.kind === "quantile" && el("p.lead", "Residuals are from the middle quantile."),
      el("div.figures", head.classes > 0 ? classFigures(head, review) : numberFigures(review)),
    ];
  };
  return section("errors", title, forEachHead(report, draw));
}

/** @param {ModelReport} report */
function influenceSections(report) {
  const dependences = forEachHead(report, (head) => dependenceFigures(head, report.columns));
  const sections = [];
  const bars =
    report.importance.columns.length > 0
      ? [sourceLine(report), importanceFigure(report.importance)]
      : lackNotice("importances, as its job left no time or room for them");
  sections.push(section("importance", "Which columns matter", bars));
  if (dependences.some(Boolean))
    sections.push(section("dependence", "Partial dependence", sourceLine(report), dependences));
  return sections;
}

/** @param {ModelReport} report */
function searchSections({ iterations, ensemble }) {
  const growth = new Growth();
  growth.extend(iterations, ensemble);
  const isTrimmed = iterations.some(
    ({ iteration, candidates }, place) => iteration !== place || candidates.length === 0,
  );
  const subnetworks = iterations.reduce((sum, one) => sum + one.subnetworks.length, 0);
  const summary = isTrimmed
    ? el(
        "p.notice",
        "To stay within its bound on size, the model kept only the reports of its members and of " +
          "the last winner.",
      )
    : el(
        "p.lead",
        `It tried ${countOf(subnetworks, "subnetwork")} in ` +
          `${countOf(iterations.length, "iteration")}.`,
      );
  return [
    section("search", "The search", summary, growth.plots),
    section("members", "Members", growth.tables),
  ];
}

/** @param {ModelReport} report */
function repeatNotes({ spec, validation, iterations }) {
  const validate = validation.kind === "validation_file" ? " --validation VALIDATION.csv" : "";
  /** @param {string} flags */
  const command = (flags) => el("code.command", `accrete fit TRAIN.csv ${flags}${validate}`);
  if (spec.has_user_code) {
    return el(
      "p",
      "The fit also ran Python code, which the spec only names. To repeat it, run that code again.",
    );
  }
  if (spec.has_time_limit) {
    return el(
      "p",
      "Save it as job.yaml, and this runs the same search:",
      command("--spec job.yaml"),
      "What a search tries within a time limit depends on the machine, so that will give a " +
        "similar model and not this one. This trains the same members again:",
      command("--like MODEL"),
    );
  }
  const done = iterations.length > 0 ? iterations[iterations.length - 1].iteration + 1 : 0;
  if (spec.iteration_limit !== null && done < spec.iteration_limit) {
    return el(
      "p",
      "The search ended before its limit. Save this as job.yaml, to run it again as far:",
      command(`--spec job.yaml --iterations ${done}`),
    );
  }
  return el(
    "p",
    "Save it as job.yaml, and this repeats the fit:",
    command("--spec job.yaml"),
    spec.is_replicated
      ? "Its nets are trained by replicas, whose timing varies, so the model will differ a little."
      : "It has no time limit, so the same table, release and kind of CPU give the same model, " +
          "unless this job was cancelled or resumed.",
  );
}

/** @param {ModelReport} report */
function specSection(report) {
  const { text } = report.spec;
  const download = withAttributes(el("a.download", "Save job.yaml"), {
    href: URL.createObjectURL(new Blob([text], { type: "text/yaml" })),
    download: "job.yaml",
  });
  return section(
    "spec",
    "The spec",
    el("p", "This is all that the job was told, with the defaults filled in. ", download),
    el("pre", text),
    repeatNotes(report),
  );
}

function showReport() {
  /** @type {ModelReport} */
  const report = JSON.parse(String(document.querySelectorAll("#data")[0].textContent));
  document.title = `${report.model_name} · accrete model report`;
  const sections = [
    scoreSection(report),
    errorSection(report),
    ...influenceSections(report),
    ...searchSections(report),
    columnSection(report),
    specSection(report),
  ];
  const footer = "Made by accrete. It holds aggregates, and no row. The plots are by Chart.js.";
  document.body.append(reportHeader(report, sections), el("main", sections), el("footer", footer));
}

showReport();
