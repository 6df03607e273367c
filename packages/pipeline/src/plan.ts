/** `Results`, in which a step's result is required if `Plan` certainly has that step, and is otherwise optional. */
export type PlannedResults<Plan, Results> = Partial<Results> & {
  [Step in keyof Results & keyof Plan as undefined extends Plan[Step] ? never : Step]: Results[Step];
};
