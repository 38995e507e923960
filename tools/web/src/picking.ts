/** The visitor's files, by their paths, from a picker or a drop. */

export type Picked = Map<string, Blob>;

export function onPick(input: HTMLInputElement, take: (files: Picked) => void): void {
  input.addEventListener("change", () => {
    const files = new Map(
      [...(input.files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]),
    );
    // Choosing the same file again has to count as a change.
    input.value = "";
    if (files.size > 0) take(files);
  });
}

async function addEntry(entry: FileSystemEntry, files: Picked): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    files.set(entry.fullPath.slice(1), file);
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // A folder gives its entries in batches.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return;
    for (const inner of batch) await addEntry(inner, files);
  }
}

export async function droppedFiles(transfer: DataTransfer): Promise<Picked> {
  const files: Picked = new Map();
  // The items are gone after the first wait.
  const items = [...transfer.items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  for (const { entry, file } of items) {
    if (entry) await addEntry(entry, files);
    else if (file) files.set(file.name, file);
  }
  return files;
}
