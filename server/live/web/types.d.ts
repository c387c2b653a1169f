// The JSON that live_data.cc writes.

interface Job {
  id: string;
  state: string;
  label: string;
  owner: string;
  reason: string;
  waiting: string;
  headline: Headline;
  iterations: number;
  iteration_limit: number | null;
  seconds: number;
  time_limit: number | null;
  progress: number;
  running_tasks: number;
  queued_tasks: number;
}

interface WorkerStatus {
  id: string;
  host: string;
  slots: number;
  running_tasks: number;
  memory_bytes: number;
}

interface Overview {
  user: string;
  is_admin: boolean;
  jobs: Job[];
  has_older_jobs: boolean;
  workers: WorkerStatus[];
  parameter_servers: number;
}

type JobNews = { job: Job; iterations: Iteration[]; ensemble: Ensemble | null };
