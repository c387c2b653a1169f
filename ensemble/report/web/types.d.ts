// The JSON that growth.cc and report.cc write. A number that was not finite comes as null or as
// text, so every formatter checks.

declare const Chart: typeof import("chart.js").Chart;
type Plot = import("chart.js").Chart<any, any>;
type PlotPlugin = import("chart.js").Plugin;
type Series = import("chart.js").ChartDataset<"line", Point[]>;
type Point = { x: number; y: number; tip?: string };
type Content = Node | string | null | false | Content[];

type Headline = { metric: string; value: number } | null;
type Cost = { operations: number; bytes: number; latency: number };

interface Subnetwork {
  name: string;
  recipe: string;
  headline: Headline;
  cost: Cost;
  failure: string;
}

interface Candidate {
  name: string;
  objective: number | null;
  members: number;
  won: boolean;
  has_score: boolean;
  failure: string;
}

type Iteration = { iteration: number; subnetworks: Subnetwork[]; candidates: Candidate[] };
type Ensemble = { members: { name: string; weight: number }[]; cost: Cost; has_norms: boolean };

// These are messages of report.proto and review.proto.

type Score = { metric: string; value: number; prior?: number; standard_error?: number };
type Importance = { column: string; rise: number; standard_error?: number };

interface Curve {
  name: string;
  share: number;
  false_positive_rates: number[];
  recalls: number[];
  precisions: number[];
  auc: number;
  average_precision: number;
}

type Calibration = { predicted: number[]; observed: number[]; shares: number[] };
type Confusion = { classes: string[]; has_others: boolean; counts: number[] };

interface Residuals {
  bins: Record<"mean_prediction" | "mean_label" | "low" | "median" | "high", number>[];
  edges: number[];
  shares: number[];
}

interface Dependence {
  column: string;
  values: number[];
  categories: string[];
  lines: { name: string; predictions: number[] }[];
}

interface HeadReview {
  rows: string;
  curves: Curve[];
  calibration?: Calibration;
  confusion?: Confusion;
  residuals?: Residuals;
  dependences: Dependence[];
}

// The report's own.

interface MetricScores {
  ensemble: Score;
  member: Score | null;
  file: Score | null;
  higher_is_better: boolean;
}

interface Head {
  name: string;
  column: string;
  kind: string;
  classes: number;
  event: string;
  levels: number[];
  best_member: string;
  metrics: MetricScores[];
  review: HeadReview | null;
}

interface InputColumn {
  name: string;
  type: string;
  is_date: boolean;
  is_model: boolean;
  gap_share: number | null;
  range: [number, number] | null;
  categories: number;
  commonest: { name: string; share: number }[];
}

interface Validation {
  kind: string;
  split: string;
  training_rows: number;
  held_out_rows: number;
  has_rare_events: boolean;
  weight_column: string;
  refit: string[];
  goal: string[];
}

interface Spec {
  text: string;
  has_time_limit: boolean;
  iteration_limit: number | null;
  has_user_code: boolean;
  is_replicated: boolean;
}

interface ModelReport {
  model_name: string;
  rows_name: string;
  heads: Head[];
  validation: Validation;
  iterations: Iteration[];
  ensemble: Ensemble;
  importance: { columns: Importance[]; rows: number; loss: number };
  columns: InputColumn[];
  spec: Spec;
}
