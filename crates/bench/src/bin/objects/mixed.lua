-- The workload of mixed.rs. Lua has only tables, so its tuples and conses are tables too.
local anchor_count, steps = tonumber(arg[1]), tonumber(arg[2])
collectgarbage(arg[3])
local start, seed, checksum = os.clock(), 1, 0

local function below(bound)
    seed = (seed * 1664525 + 1013904223) & 0xffffffff
    return (seed * bound) >> 32
end

local function new_table(number)
    local table = {0, false}
    table[2] = {0, {number, 1}, table}
    return table
end

local anchors = {}
for number = 0, anchor_count - 1 do
    anchors[number + 1] = new_table(number)
end
for step = 0, steps - 1 do
    local at = below(anchor_count) + 1
    local table, other = anchors[at], anchors[below(anchor_count) + 1]
    local state = table[2]
    local count, x, y, peer = state[1], state[2][1], state[2][2], state[3]
    peer[1] = peer[1] + 1
    local list = {count, {x, {y, {peer[1], false}}}}
    local sum = 0
    while list do
        sum, list = sum + list[1], list[2]
    end
    checksum = checksum + sum
    table[2] = {count + 1, {y, sum & 0xffff}, other}
    if step % 4 == 0 then
        anchors[at] = new_table(sum & 0xffff)
    end
end
print(checksum, os.clock() - start)
