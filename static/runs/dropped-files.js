// Files with their paths, from a drop or a file input. Folders are kept, since they tell variants apart.

const promised = (start) => new Promise((resolve, reject) => start(resolve, reject));

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await promised(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder is listed in batches, until an empty one.
  for (;;) {
    const batch = await promised(reader.readEntries.bind(reader));
    if (!batch.length) return found;
    for (const child of batch) found.push(...(await filesUnder(child)));
  }
}

const visible = ({ path }) => !path.includes("/.");

export function chosenFiles(list) {
  return [...list].map((file) => ({ path: file.webkitRelativePath || file.name, file })).filter(visible);
}

export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return chosenFiles(transfer.files);
  return (await Promise.all(entries.map(filesUnder))).flat().filter(visible);
}
