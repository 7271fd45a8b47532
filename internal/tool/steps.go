package tool

import "context"

// StepRecorder puts one action on record. The action runs under the context that it returns, and end takes its result.
type StepRecorder func(ctx context.Context, step Spec) (_ context.Context, end func(Result))

type stepsKey struct{}

// WithSteps has record take the actions of a call whose tool works in steps.
func WithSteps(ctx context.Context, record StepRecorder) context.Context {
	return context.WithValue(ctx, stepsKey{}, record)
}

// BeginStep begins one of several actions of a call. Each is recorded, and its writes reviewed, as if it were a call of its own.
func BeginStep(ctx context.Context, step Spec) (_ context.Context, end func(Result)) {
	if record, found := ctx.Value(stepsKey{}).(StepRecorder); found {
		return record(ctx, step)
	}
	return ctx, func(Result) {}
}
