import { api, at } from '../api/client';
import type { Api } from '../api/types';
import { Delete } from '../ui/dialogs';
import { moment } from '../ui/format';
import { useLoad } from '../ui/hooks';
import { Card, Facts } from '../ui/layout';
import { Empty, Loaded } from '../ui/states';
import { variableLines } from './format';
import { describeCron } from './Repeat';
import { workOf } from './types';

type Schedule = Api['FleetSchedule'];

function Entry({ schedule: { name, cron, next, task }, onChange }: { schedule: Schedule; onChange: () => void }) {
  const remove = () => api.delete(at`/v1/fleet/schedules/${name}`).then(onChange);
  return (
    <Card title={name} about={workOf(task)} actions={<Delete what={name} consequence="It adds no more tasks. Those that it has added stay." onDelete={remove} />}>
      <Facts facts={{ Repeats: describeCron(cron), Next: moment(next), Target: task.target ?? task.targets?.join('\n'), Variables: variableLines(task.vars) }} />
    </Card>
  );
}

export function Schedules() {
  const load = useLoad(() => api.get<Schedule[]>('/v1/fleet/schedules'), [], 10_000);
  return (
    <Loaded load={load}>
      {(all) =>
        all.length ? (
          all.map((schedule) => <Entry key={schedule.name} schedule={schedule} onChange={load.reload} />)
        ) : (
          <Empty icon="clock" title="No schedules yet">
            Choose “New task”, and say how often it repeats.
          </Empty>
        )
      }
    </Loaded>
  );
}
