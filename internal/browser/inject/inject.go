// Package inject holds the two scripts that the engine puts into every document. Their source is in src.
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

// API is the expression by which either script is reached in its world.
const API = "window[Symbol.for('errand')]"
