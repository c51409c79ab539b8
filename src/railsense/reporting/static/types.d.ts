// The shapes that the pages' scripts share. Python writes `Data` and `Kept`; nothing here is run.

type Extent = [number, number];
type Maybe = number | null;
type Columns = Record<string, unknown[]>;
type Content = Node | string | null | undefined | false;

/** A finding in a report, or a site in a comparison. */
interface Item {
  index: number;
  label: string;
  kind: string | null;
  rail: string | null;
  start_m: Maybe;
  end_m: Maybe;
  error_m: Maybe;
  between: string | null;
  latitude: Maybe;
  longitude: Maybe;
  severity_db: Maybe;
  expected: string | null;
  /** The stretch that a mark names: the finding, or a site's latest sighting. */
  recording: number;
  channel: string;
  start_s: number;
  end_s: number;
  site?: string;
  /** The id of a mark that later passes have proved wrong. */
  overruled?: string | false | null;
  last_seen?: string | null;
}

type Span = Pick<Item, "recording" | "channel" | "start_s" | "end_s"> & {
  item: number;
  peak_s?: Maybe;
};

interface Source {
  name: string;
  file: string;
  fingerprint: string;
  read_with: string;
}

type Status = "confirmed" | "relabelled" | "rejected" | "repaired" | "noted";

/** A row of marks.csv. */
interface Mark {
  mark: Status;
  label: string;
  repaired_on: string | null;
  note: string;
  site: string;
  rail: string;
  start_m: Maybe;
  recording: string;
  channel: string;
  start_s: number;
  end_s: number;
  file: string;
  read_with: string;
  fingerprint: string;
  marked_at: string;
  undone_at: string | null;
  id: string;
}

/** What clips.py makes. `levels` and `outline` are bytes in base 64. */
interface Clip {
  axis: string;
  unit: string;
  seconds: number;
  edges_hz: number[];
  top_db: number;
  step_db: number;
  levels: string;
  peak: number;
  outline: string;
  shift_hz: number;
  sound: string;
}

interface Data {
  items: Columns;
  left_out: number;
  sources: Source[];
  course: Columns;
  visits?: Columns;
  clips: Clip[];
  review: {
    classes: string[];
    normal: string;
    window_s: number;
    unknown: string;
    reserved: string[];
    rails: string[];
    formula: string;
    columns: (keyof Mark)[];
    slack_s: number;
    least_likeness: number;
    inherited: Mark[];
    /** By mark's id, the items that it belongs to. */
    placed: Record<string, number[]>;
  };
}

/** The folder's marks.csv. Only a page that comes from `railsense review` has a `folder`. */
interface Kept {
  marks: Mark[];
  problem?: string | null;
  folder?: string;
}

interface Point {
  recording?: number;
  latitude: Maybe;
  longitude: Maybe;
  speed_kmh: Maybe;
  at_s: number;
  at_m: Maybe;
}

interface Column<T = Item> {
  title: string;
  /** Classes of its cells: "number", "text", "paper-only". */
  kind?: string;
  /** Whether it sorts from high to low at first. */
  falling?: boolean;
  value(item: T): string | number | null | undefined;
  show?(item: T): Content | Content[];
  /** A second, smaller line. */
  under?(item: T): string | null | undefined | false;
}

interface Tile {
  title: string;
  figure: string;
  note: string;
  /** The filter that lists what it counts. */
  lists?: Partial<State>;
}

/** What a page tells the shared scripts about its list. */
interface Page<T extends Item = Item> {
  noun: string;
  columns: Column<T>[];
  heading(item: T): string;
  where(item: T): string;
  facts(item: T): Record<string, string | null | undefined | false>;
  tiles(): Tile[];
  /** The group that it counts in, where the list can be filtered by one. */
  standing?(item: T): string;
}

/** Everything that the reader has chosen. */
interface State {
  text: string;
  label: string;
  rail: string;
  status: string;
  standing: string;
  /** The title of the column that sorts the list. */
  order: string;
  falling: boolean;
  sheet: number;
  open: number;
  /** An item that was just marked stays listed while it is open, so that Undo can reach it. */
  held: number;
  recording: number | "all";
  axis: "m" | "s";
  along: Extent | null;
  area: { x: Extent; y: Extent } | null;
  paper: boolean;
}

/** A row of a chart along the line: a title, a gap, or traces on a scale of their own. */
interface Lane {
  size: number;
  title?: string;
  scale?: object;
  traces?(yaxis: string): object[];
}

interface Stretch {
  from: number;
  to: number;
}

interface ChartNode extends HTMLElement {
  layout: { xaxis: { range: Extent }; yaxis: { range: Extent } };
  on(event: string, react: (event: { points: { customdata?: number }[] }) => void): void;
}

declare const Plotly: {
  react(node: HTMLElement, traces: object[], layout: object, config: object): void;
};
