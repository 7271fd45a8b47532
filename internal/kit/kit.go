// Package kit puts together what a run or a conversation needs from the settings: model, tools, policy and trace.
// Every face that runs the loop starts here.
package kit
