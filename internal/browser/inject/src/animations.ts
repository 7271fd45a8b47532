// Which animations are worth waiting for.

/** Properties that move nothing and hide nothing, and the keys of a keyframe that are not properties. */
const COSMETIC = /color|shadow|outline|^background|^fill|^stroke|filter|decoration|radius|^(offset|computedOffset|easing|composite)$/i;

/** Milliseconds left of a running animation that will end and that moves, shows or hides something; else 0. */
export function timeLeft(animation: Animation): number {
  const { effect, playState, playbackRate, currentTime } = animation;
  if (playState !== 'running' || !(effect instanceof KeyframeEffect) || typeof currentTime !== 'number' || !playbackRate) return 0;
  const end = Number(effect.getComputedTiming().endTime);
  if (!Number.isFinite(end) || effect.getKeyframes().every((frame) => Object.keys(frame).every((key) => COSMETIC.test(key)))) return 0;
  return Math.max(0, (playbackRate > 0 ? end - currentTime : -currentTime) / playbackRate);
}
