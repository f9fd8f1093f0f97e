import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Sandbox = Schemas["Sandbox"];
export type Snapshot = Schemas["Snapshot"];
export type Evaluation = Schemas["Evaluation"];
export type Candidate = Schemas["Candidate"];
export type Run = Schemas["Run"];
