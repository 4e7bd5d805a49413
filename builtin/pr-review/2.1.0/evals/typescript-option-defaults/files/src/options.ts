export interface Options {
  retries?: number | null;
  verbose?: boolean | null;
}

export function withDefaults(options: Options): { retries: number; verbose: boolean } {
  let retries = 3;
  if (options.retries !== undefined && options.retries !== null) {
    retries = options.retries;
  }
  let verbose = true;
  if (options.verbose !== undefined && options.verbose !== null) {
    verbose = options.verbose;
  }
  return { retries, verbose };
}
