// What only report.html has; see scan_page.py.

interface Finding extends Item {
  confidence: number;
  speed_kmh: Maybe;
  wavelength_mm: Maybe;
  peak: Maybe;
  peak_s: Maybe;
  peak_m: Maybe;
  amount?: Maybe;
}

/** A piece of one rail in one recording. */
interface Piece {
  recording: number;
  rail: string | null;
  start_s: number;
  end_s: number;
  start_m: Maybe;
  end_m: Maybe;
}

type ProfileRow = Piece & Record<string, Maybe>;

interface Data {
  recordings: { date: string | null; unit: string | null }[];
  one_line: boolean;
  stretches: Columns;
  profile: Columns;
  pairs: Record<number, { finding: number; normal: Maybe; recording: string } | undefined>;
}
