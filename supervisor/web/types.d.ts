// What the page reads of the API's replies. Times are RFC 3339, durations are seconds, and sizes are bytes.

interface CommandRecord {
  name: string;
  command: string;
  user: string;
  state: "pending" | "running" | "ended" | "skipped";
  started_at?: string;
  ended_at?: string;
  result?: { reason: string; exit_code?: number; signal?: number; error?: { message: string } };
}

interface Usage {
  cpu_percent: number;
  memory_used: number;
  memory_total: number;
}

interface Sample extends Usage {
  time: string;
}

interface Sandbox {
  id: string;
  account: string;
  project: string;
  labels: Record<string, string>;
  image: string;
  from?: string;
  class: string;
  size: { cores: number; memory: number; disk: number };
  accelerator?: string;
  state: "queued" | "booting" | "running" | "paused" | "ended";
  reason?: string;
  fault?: "none" | "workload" | "limit" | "platform";
  message?: string;
  waiting?: string;
  attempts: number;
  created_at: string;
  ready_at?: string;
  ends_at?: string;
  paused_at?: string;
  time_used: number;
  ended_at?: string;
  steps: CommandRecord[];
  network: { mode: string; allow: string[] };
  bundle?: { files: number; size: number; partial: boolean; error?: string };
  usage?: Usage;
  current_command?: string;
  advice?: { class: string; reason: string; applied: boolean };
  warnings: string[];
  loss?: { doubts: string[]; acknowledged_by?: string };
  outputs_expired: boolean;
}

interface LogEvent {
  offset: number;
  step?: string;
  stream: "stdout" | "stderr" | "start" | "end" | "note";
  text?: string;
  command?: CommandRecord;
}

interface Manifest {
  files: { path: string; size: number; sha256?: string; link_target?: string }[];
  omitted: { path: string; reason: string }[];
}

interface Denials {
  entries: { host: string; port?: number; rule: string; count: number }[];
  next?: number;
}

interface Limits {
  account: string;
  plan: string;
  currency: string;
  policy: { concurrent?: number; monthly_hours?: number; daily_spend?: number };
  spent: { hours_this_month: number; today: number };
  classes: { name: string; cores: number; memory: number; disk: number; price?: number; why_not?: string }[];
}

interface UsageReport {
  usage: { period: string; account: string; project: string; seconds: number; cost: number }[];
}

interface StoredImage {
  name: string;
  digest: string;
  version: string;
  standing: "current" | "previous" | "candidate" | "old";
  architecture: string;
  built_at: string;
  root_size: number;
}

type Child = Node | string | false | null | undefined;

declare module "*/xterm.mjs" {
  export { Terminal } from "@xterm/xterm";
}

declare module "*/addon-fit.mjs" {
  export { FitAddon } from "@xterm/addon-fit";
}
