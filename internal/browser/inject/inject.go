// Package inject holds the scripts that the engine puts into documents. Their source is in src.
package inject

import _ "embed"

//go:generate npm run build

// Watch runs in the page's own world and tells when an action's work is over.
//
//go:embed generated/watch.js
var Watch string

// Act runs in an isolated world and aims at, reads and sets elements.
//
//go:embed generated/act.js
var Act string

// Guard runs in the own world of pages and workers while writes may be refused, and holds their WebSocket messages.
//
//go:embed generated/guard.js
var Guard string

// Solitary runs beside Guard in the person's own browser, and keeps pages from their service and shared workers.
//
//go:embed generated/solitary.js
var Solitary string

// Stores runs beside Guard in a browser that errand launched, and reports what pages and workers store.
//
//go:embed generated/stores.js
var Stores string

// Undo defines errandUndo, which takes changes out of an origin's storage.
//
//go:embed generated/undo.js
var Undo string

// Passwords runs in the isolated world while writes are watched, and reports what password fields hold.
//
//go:embed generated/passwords.js
var Passwords string

// Record runs in the isolated world while a person is recorded, and reports their input.
//
//go:embed generated/record.js
var Record string

// RecordAPI is the expression by which Record is reached.
const RecordAPI = "window[Symbol.for('errand.record')]"

// GuardAPI is the expression by which Guard is reached.
const GuardAPI = "globalThis[Symbol.for('errand.guard')]"

// API is the expression by which Watch or Act is reached in its world.
const API = "window[Symbol.for('errand')]"
