const REASONS: Partial<Record<string, string>> = {
  binary: 'Binary',
  too_large: 'Too large to show',
  unavailable: 'Its contents are not available',
}

export const whyOmitted = (omitted: string) => REASONS[omitted] ?? 'Not shown'
