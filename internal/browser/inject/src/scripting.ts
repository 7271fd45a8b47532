let enabled: boolean | undefined;

/** In a sandbox without scripts, no timer or listener of ours is ever called either. */
export const runsScripts = (): boolean => (enabled ??= !matchMedia('(scripting: none)').matches);
