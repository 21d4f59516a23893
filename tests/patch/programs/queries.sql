-- SPDX-License-Identifier: MIT
create table t(a integer primary key, b text, c real);
with recursive n(i) as (select 1 union all select i+1 from n where i<3000) insert into t select i, printf('%x', i*2654435761 % 1000003), i*0.37 from n;
create index tb on t(b);
select count(*), sum(c), max(b) from t where b like 'a%';
select substr(b,1,1) k, count(*), avg(c), rank() over (order by count(*)) from t group by k order by 2 desc, 1;
update t set c = c*2 where a % 3 = 0; delete from t where a % 7 = 0;
select json_group_array(json_object('a', x.a, 'b', y.b)) from t x join t y on x.a = y.a+1 where x.a < 20;
