/** A file's content in Base64, which is how the API takes it. */
export async function base64Of(blob: Blob): Promise<string> {
  const reader = new FileReader();
  reader.readAsDataURL(blob.slice()); // without its type, which may have a comma
  await new Promise((read) => (reader.onloadend = read));
  if (reader.error) throw new Error('The file can’t be read. It may be a folder, or have been moved.');
  return String(reader.result).split(',')[1] ?? '';
}

/** Takes the files out of a file input, so that the same ones can be chosen again. */
export function takeFiles(input: HTMLInputElement): File[] {
  const files = [...(input.files ?? [])];
  input.value = '';
  return files;
}
