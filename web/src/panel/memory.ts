// What the panel remembers of a chat until the browser closes, which is as long as the numbers of tabs mean the same.

const maxSelections = 3;

interface Memory {
  /** The latest that were sent, the last first. A conversation's events have only their beginnings. */
  selections: string[];
}

const keyOf = (conversation: string) => `chat-${conversation}`;

/** Gives nothing for a chat that has had no message since the browser started. */
export async function recall(conversation: string): Promise<Memory | undefined> {
  return (await chrome.storage.session.get(keyOf(conversation)))[keyOf(conversation)] as Memory | undefined;
}

export async function remember(conversation: string, selection = '') {
  const earlier = (await recall(conversation))?.selections ?? [];
  const selections = [...new Set([selection, ...earlier])].filter(Boolean).slice(0, maxSelections);
  const store = (memory: Memory) => chrome.storage.session.set({ [keyOf(conversation)]: memory });
  await store({ selections }).catch(() => store({ selections: [] })); // the storage is full
}
