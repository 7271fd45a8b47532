import type { components } from './generated/schema';

/** The API's types, by the names that its OpenAPI document gives them. */
export type Api = components['schemas'];
