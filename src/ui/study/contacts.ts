/** Lists the hosts that opening a study would contact and what it would fetch, as far as the study itself tells. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { datasetReference, hubReference, isUrl } from '../../data/references';
import { groupBy } from '../../common/groups';
import { dataReferences, folderReferences, isAbility, type Study } from '../../study/study';

export function contactsOf(study: Study, hubEndpoint: string): { host: string; wanted: string[] }[] {
  const isOnHub = (reference: string): boolean => !!(hubReference(reference) ?? datasetReference(reference));
  const folders = folderReferences(study);
  const benchmarks = study.tasks.flatMap(({ benchmark, data }) =>
    data === undefined && !isAbility({ benchmark }) ? `The data of ${BENCHMARKS[benchmark]!.title}` : [],
  );
  const addresses = [
    ...folders.filter((reference) => !isOnHub(reference)),
    ...dataReferences(study),
    ...study.tasks.flatMap(({ images }) => images ?? []),
  ];
  const requests = [
    ...[...folders.filter(isOnHub), ...benchmarks].map((name) => ({ name, address: hubEndpoint })),
    ...addresses.filter(isUrl).map((address) => ({ name: address, address })),
  ];
  return Array.from(
    groupBy(requests, ({ address }) => new URL(address).host),
    ([host, own]) => ({ host, wanted: [...new Set(own.map(({ name }) => name))] }),
  );
}
