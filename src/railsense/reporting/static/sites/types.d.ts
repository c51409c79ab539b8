// What only sites.html has; see compare_page.py.

interface Site extends Item, Stretch {
  site: string;
  rail: string;
  trend: string | null;
  seen: number;
  passes: number;
  first_seen: string | null;
  change_db: Maybe;
  also: string | null;
}

interface Visit {
  item: number;
  recording: number;
  clip: Maybe;
  state: "seen" | "clear" | "other" | "not_assessed";
  channel: string | null;
  start_s: Maybe;
  end_s: Maybe;
  severity_db: Maybe;
  change_db: Maybe;
  length_m: number;
}

interface Data {
  passes: { name: string; date: string | null; direction: number }[];
  has_chainage: boolean;
  stops: [string, number][];
  /** By rail, a row of bytes in base 64 for each of the latest passes. */
  levels: Stretch & { step_db: number; rails: Record<string, string[]> };
}
